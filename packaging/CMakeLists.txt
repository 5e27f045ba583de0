# What `cmake --install` and the Debian package put beside the binary.
include(GNUInstallDirs)

# orderbase_prints(FILE DESTINATION ARGUMENT...) installs what `orderbase ARGUMENT...` prints.
function(orderbase_prints file destination)
  add_custom_command(OUTPUT ${file} DEPENDS orderbase VERBATIM
    COMMAND orderbase ${ARGN} > ${file}.new
    COMMAND ${CMAKE_COMMAND} -E rename ${file}.new ${file})
  target_sources(reference PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${file})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${file} DESTINATION ${destination})
endfunction()

add_custom_target(reference ALL)
set(share ${CMAKE_INSTALL_DATAROOTDIR})
orderbase_prints(orderbase.1 ${CMAKE_INSTALL_MANDIR}/man1 manual)
orderbase_prints(orderbase.bash ${share}/bash-completion/completions completion bash)
orderbase_prints(orderbase.fish ${share}/fish/vendor_completions.d completion fish)
orderbase_prints(_orderbase ${share}/zsh/site-functions completion zsh)

install(FILES orderbase.sysusers DESTINATION lib/sysusers.d RENAME orderbase.conf)
install(FILES ../README.md ../README.zh-CN.md ../CHANGELOG.md ../LICENSE TYPE DOC)
install(DIRECTORY ../docs TYPE DOC)
install(FILES alerts.yml orderbase.toml DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)

configure_file(InstallService.cmake.in InstallService.cmake @ONLY)
install(SCRIPT ${CMAKE_CURRENT_BINARY_DIR}/InstallService.cmake)
