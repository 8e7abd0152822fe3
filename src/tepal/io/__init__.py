"""Bytes to cells and back: text, workbooks, frames and writers."""
