"""The editable page: one function from a request to the page's data, and two ways to call it."""
