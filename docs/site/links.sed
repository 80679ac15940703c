# Doxygen cannot follow a link to a heading, so such a link leads to the top of its page instead.
s/(\]\([^)#:]+\.md)#[^)]*\)/\1)/g
s/\[([^]]*)\]\(#[^)]*\)/\1/g
# The examples are copied beside the pages.
s|\]\([^):]*/([^)/]+\.c)\)|](\1)|g
