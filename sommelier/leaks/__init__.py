"""What could let a model see its answers: twins, near-twins and columns that leak the label."""
