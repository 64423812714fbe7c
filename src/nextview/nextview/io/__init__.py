"""Reading what users bring (tables, pictures, meshes, bags and messages), and writing files whole."""
