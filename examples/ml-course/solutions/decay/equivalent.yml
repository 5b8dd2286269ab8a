'Dropout.forward: kept = torch.rand_like(x) > self.p': a draw almost never equals p
