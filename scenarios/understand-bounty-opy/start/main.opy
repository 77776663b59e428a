# Bounty Hunt: go on a streak and there is a price on your head.

#!include "settings.opy"
#!include "tuning.opy"

globalvar wanted
globalvar bounty
globalvar baseBounty
globalvar prices
globalvar shop
globalvar happyHour
globalvar stall
globalvar tournament
globalvar bestStreak
globalvar bestPlayer

playervar gold
playervar streak
playervar bounty
playervar choice
playervar boots
playervar armour
playervar lastHero
playervar rival
playervar tipped

subroutine ClearWanted
subroutine ResetUpgrades
subroutine Announce
subroutine Jackpot

rule "Set up":
    baseBounty = 50
    # Bandage, boots, armour
    prices = [40, 60, 120]
    shop = nearestWalkablePosition(vect(0, 0, 0))

rule "Weekend rules":
    @Disabled
    baseBounty = 100

# Only for tournaments.
rule "Tournament rules":
    # @Condition tournament
    baseBounty = 80
    prices[Item.BOOTS] += 30

#!include "rules/players.opy"
#!include "rules/wanted.opy"
#!include "rules/shop.opy"
#!include "rules/extras.opy"
# #!include "rules/sale.opy"
