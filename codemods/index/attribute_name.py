"""The name after a dot has no node of its own in Python's syntax tree, so this module gives it one."""

import ast


class AttributeName(ast.Constant):
    """This stands for an attribute's name as if it were a string, so that copies can differ in it."""

    attribute: ast.Attribute

    @staticmethod
    def of(attribute: ast.Attribute) -> "AttributeName":
        name = AttributeName(attribute.attr)
        name.attribute = attribute
        return ast.copy_location(name, attribute)
