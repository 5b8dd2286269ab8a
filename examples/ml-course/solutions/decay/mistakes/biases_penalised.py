"""The biases are in your penalty too. Only the weights belong there."""


def l2_penalty(model, lam):
    return lam * sum((parameter**2).sum() for parameter in model.parameters())
