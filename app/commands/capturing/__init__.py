"""The commands that bring data in: from the instruments, or from other systems' files."""
