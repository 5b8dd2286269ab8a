course: Benchmark
seed: benchmark
assignments:
  ridge:
    questions: {penalty: 8, update: 8, dropout: 8, split: 8, fit: 8}
  tables:
    questions: {clean: 2, summary: 2, classify: 2, cluster: 2, validate: 2}
  network:
    questions: {dropout: 2, penalty: 2, forward: 2, gradients: 2, training: 2}
