add_library(symscope_wire STATIC channel.cpp)
