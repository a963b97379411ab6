"""What the HTML pages share: one layout, one style and one kind of chart."""
