module libposenc/posenc

go 1.22
