"""Every fact about a CPU, a chip family and a board, read from data."""

from mcucc.targets.board import Board
from mcucc.targets.board_file import BOARDS_FOLDER, builtin_boards, load_board

__all__ = ["BOARDS_FOLDER", "Board", "builtin_boards", "load_board"]
