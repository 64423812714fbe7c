"""Reading what users bring (tables, pictures, meshes and image messages), and writing files whole."""
