"""Text that a careless page, chart or terminal would run."""

CATEGORY = "<img src=x onerror=document.title='ran'> \"{{7*7}}\" \\"
TITLE = "</script><script>document.title='ran'</script> [red]x[/red] \x1b[2J"
ITEM_ID = "<b>'0007\"</b>"
