"""Word and PowerPoint files, and the packaging that they share with Excel's."""
