"""Every fact about a CPU, a chip family and a board."""

from mcucc.targets.board import Board
from mcucc.targets.board_file import builtin_boards, load_board

__all__ = ["Board", "builtin_boards", "load_board"]
