"""What the models that push arrows share: sites, graphs, and turning electron paths into ranked products."""
