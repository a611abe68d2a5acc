"""Finds a compiler, builds firmware and reads its sizes back."""
