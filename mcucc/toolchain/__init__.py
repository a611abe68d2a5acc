"""Boards, C compilers and firmware."""

from mcucc.toolchain.board import Board
from mcucc.toolchain.board_file import builtin_boards, load_board
from mcucc.toolchain.compilers import TOOLCHAINS

__all__ = ["TOOLCHAINS", "Board", "builtin_boards", "load_board"]
