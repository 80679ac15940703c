module consumer

go 1.22

require libposenc/posenc v1.0.0

replace libposenc/posenc => ../../../bindings/go
