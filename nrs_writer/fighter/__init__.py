"""The demo's fighter: an invented martial artist, modelled and painted from formulas."""
