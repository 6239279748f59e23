"""Price files, as markets publish them and people save them, to whole days of one market's prices."""
