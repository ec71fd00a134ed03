"""The questions that distill asks about two trees. Each kind is one class.

The base is always the tree without the changes in question, and the candidate the tree with them.
"""
