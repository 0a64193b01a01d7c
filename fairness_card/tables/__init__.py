"""From a table's file to rows, through steps, to cells with exact sums. `read` joins the stages."""
