from learnkit.report.text import table


def test_columns_line_up_whatever_the_width_of_a_character():
    assert table([["日本", "1"], ["a\tb", "22"], ["c", "3"]], "<>").split("\n") == ["日本   1", "a\\tb  22", "c      3"]
