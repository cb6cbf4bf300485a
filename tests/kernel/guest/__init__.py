"""What runs in the virtual machine, beside the scenes."""
