from evalcore.config.overrides import OF_A_CELL as OF_A_CELL
