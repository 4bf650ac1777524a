"""The one training loop. It needs torch and tensors only, so a GPU host needs no chemistry."""
