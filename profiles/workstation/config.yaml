# One machine. The runs of a sweep share its cores, and one that fails does not stop the others.
cores: all
keep-going: true
