course: Overfitting
# Secret: it decides every hidden input. Replace it before you teach with this course.
seed: "a62c8245817b89c8f4a218759ecb2f19"

assignments:
  regularization:
    title: L1 and L2 regularization
    examples: true
    questions:
      penalties: 3
      gradient: 3
      update: {points: 3, depends_on: [penalties, gradient]}
      any_shape: {points: 1, depends_on: [penalties, gradient]}

  dropout:
    title: Dropout
    examples: true
    questions: {training: 3, inference: 2, backward: 2, inverted: 3}

  splitting:
    title: Splitting data
    examples: true
    questions: {holdout: 3, three_way: 3, k_fold: 4}

  learning_curves:
    title: Learning curves
    examples: true
    limits: {cpu_seconds: 5}
    questions:
      features: 1
      fit: 3
      error: 2
      curve: {points: 4, depends_on: [fit, error]}

  model_selection:
    title: Model selection
    examples: true
    questions:
      log_loss: 1
      misclassification: 1
      degree: 1
      lambda: {points: 1, depends_on: [degree]}
      selection: {points: 2, depends_on: [degree, lambda]}
      cross_validation: 2
      bias_variance: 1
      next_steps: 1

  overfitting_lab:
    title: Overfitting lab
    examples: true
    limits: {cpu_seconds: 10}
    questions:
      backward: 3
      masks: 1
      curve: {points: 2, depends_on: [backward, masks]}
      depth: {points: 1, depends_on: [backward, masks, curve]}
      cure: {points: 1, depends_on: [backward, masks, curve]}
      reading: {points: 2, marked_by: staff}
