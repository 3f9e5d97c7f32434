"""Why a gradient is missing or null."""
