"""From stored outputs to the samples and the cells."""
