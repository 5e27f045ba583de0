orderbase_library(net
  PUBLIC orderbase_base
  PRIVATE Boost::headers Boost::url OpenSSL::SSL)
