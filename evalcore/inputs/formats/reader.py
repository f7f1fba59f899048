from evalcore.inputs.reader import read_table as read_table
