add_library(gguf_recipes STATIC recipes.c writer.c ../fixtures.c)
target_link_libraries(gguf_recipes PUBLIC posenc_test_support posenc::config)
posenc_warnings(gguf_recipes)

foreach(suite format llama_cpp models same_scores shards)
    posenc_add_test(gguf_${suite} SOURCES test_${suite}.c LIBRARIES gguf_recipes)
endforeach()

find_package(Threads REQUIRED)
posenc_add_test(gguf_resources SOURCES test_resources.c ../../host/failing_malloc.c
                ../../host/own_stack.c LIBRARIES gguf_recipes Threads::Threads)
