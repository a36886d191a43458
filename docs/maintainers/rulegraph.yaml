# Settings with which every rule runs, for `make picture`.
ground_truth: [tests/pages/sample/train]
test_data: [tests/pages/sample/test]
render: {patterns: ["#"]}
untranscribed: [data]
sweep: {distribute.workers: [1, 2]}
distribute: {rounds: 2}
