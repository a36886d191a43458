# Settings with which every rule runs, for `make picture`.
render: {patterns: ["#"]}
sweep: {distribute.workers: [1, 2]}
distribute: {rounds: 2}
