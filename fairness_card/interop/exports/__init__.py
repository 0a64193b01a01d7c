"""A checked card in formats that hubs and inventories read."""
