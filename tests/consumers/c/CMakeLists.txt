cmake_minimum_required(VERSION 3.20)
project(consumer LANGUAGES C)

find_package(posenc 1.0 REQUIRED COMPONENTS config)
add_executable(consumer main.c)
target_link_libraries(consumer PRIVATE posenc::posenc posenc::config)
