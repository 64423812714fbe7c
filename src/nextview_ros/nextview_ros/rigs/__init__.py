"""The topics of hardware. A link hands what it hears to the core's driver, and publishes the driver's commands."""
