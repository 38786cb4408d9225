project('consumer', 'c')

objectid = import('cmake').subproject('objectid')
executable('shared', 'main.c', dependencies: objectid.dependency('objectid'))
executable('static', 'main.c', dependencies: objectid.dependency('objectid_static'))
