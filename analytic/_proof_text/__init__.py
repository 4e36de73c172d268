"""A checked proof as a page of mathematics. Every sentence is filled in from what the checker accepted."""
