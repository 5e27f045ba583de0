target_sources(orderbase PRIVATE completion.cpp manual.cpp)
