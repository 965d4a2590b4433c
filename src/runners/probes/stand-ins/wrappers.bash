# Bash reads this as $BASH_ENV. A command that is named by its path is not looked up on PATH, but can be a function.
function ./mvnw { FAK_WRAPPER=./mvnw "$FAK_PROBES/stand-ins/mvn/mvn" "$@"; }
function ./gradlew { FAK_WRAPPER=./gradlew "$FAK_PROBES/stand-ins/gradle/gradle" "$@"; }
