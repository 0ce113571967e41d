"""Rig and plan files, loaded and checked before anything moves."""
