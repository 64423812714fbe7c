"""The camera node: one fresh frame after each move."""
