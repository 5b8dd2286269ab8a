course: Overfitting with scikit-learn and PyTorch
# Public, since this is an example. A real course keeps its seed secret.
seed: "5f0c1d7e9b3a4c62a8e4d1f07b6c2e93"

assignments:
  tumours:
    title: How many neighbours?
    examples: true
    questions:
      split: 2
      scores: 3
      choice: 2
      curves: {points: 2, marked_by: staff, answer: figure}
      why: {points: 1, marked_by: staff}

  decay:
    title: Dropout and weight decay in PyTorch
    examples: true
    questions:
      dropout: 4
      penalty: 3
      step: {points: 3, depends_on: [penalty]}

  nets:
    title: A network, and a check of its gradients
    examples: true
    questions:
      gradient_check: 3
      layers: 4
      network: {points: 3, depends_on: [layers]}
