"""The audit of the binding's own functions, its wrappers, with the cases of the API's gate."""
