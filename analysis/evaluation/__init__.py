"""The hold-out harness: splits, baselines, scores and the cluster bootstrap."""
