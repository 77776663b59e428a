# Outbreak: hide for 20 seconds, then outlast the infected for three minutes.

#!include "settings.opy"

#!define SURVIVORS Team.1
#!define INFECTED Team.2

#!define HIDE_SECONDS 20
#!define BASE_SPEED 100
#!define INFECTED_SPEED (BASE_SPEED + 10)
#!define RAGE_SPEED (BASE_SPEED + 30)

enum Phase:
    LOBBY,
    HIDING,
    HUNT,
    OVERTIME,
    OVER

globalvar phase
globalvar timer
globalvar roundNumber
globalvar rounds = 3
globalvar huntSeconds
globalvar carrier
globalvar crates
globalvar crate
globalvar overtime

playervar leapReady
playervar rage
playervar serum
playervar bites

subroutine EndRound
subroutine ResetStats
subroutine Siren
subroutine Countdown

rule "Set up":
    disableGamemodeCompletion()
    disableScoring()
    # Three minutes
    huntSeconds = createWorkshopSetting(int[60:300], "Outbreak", "Length of the hunt", 150, 0)
    # overtime = true

def ResetStats():
    eventPlayer.rage = 0
    eventPlayer.setMaxHealth(100)
    eventPlayer.setMoveSpeed(BASE_SPEED)
    eventPlayer.setDamageDealt(100)

#!include "rounds.opy"
#!include "survivors.opy"
#!include "infected.opy"
#!include "atmosphere.opy"
