"""A local web page on which to correct drafts of lines, or doubtful transcriptions."""
